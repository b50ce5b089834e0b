// Preloaded into other people's servers, which would otherwise listen on every interface.
// Giving `listen` a host would make it asynchronous, and some read their port straight after it.
const { Server } = require("node:net");

const bind = Server.prototype._listen2;
Server.prototype._listen2 = function (address, port, family, ...rest) {
  return bind.call(this, address ?? "127.0.0.1", port, address ? family : 4, ...rest);
};
