//! The socket that only the user can open. It carries commands, and MCP from `postern stdio`.

#[cfg(unix)]
mod halves;

use crate::{Shared, commands};
use postern_api::wire::{self, Build, Frame, Greeting, Opening, Purpose};
use postern_api::{Error, Home, Result};
use postern_gateway::{Caller, CallerRestrictions};
use postern_mcp::framing::{Line, Lines};
use postern_mcp::{MAX_MESSAGE_BYTES, TOO_LARGE};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

pub use platform::Socket;

#[cfg(unix)]
mod platform {
    use super::halves::{Incoming, Outgoing, split};
    use super::{Home, Result};
    use postern_store::FileIdentity;
    use tokio::net::UnixListener;

    pub struct Socket {
        listener: UnixListener,
        identity: Option<FileIdentity>,
    }

    impl Socket {
        /// The caller holds the service lock, so an existing socket file is stale.
        pub fn bind(home: &Home) -> Result<Self> {
            let path = home.socket_path()?;
            drop(std::fs::remove_file(&path));
            let listener = UnixListener::bind(&path)?;
            std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
            Ok(Self { listener, identity: FileIdentity::read(&path) })
        }

        /// Binds again if the socket file was deleted or replaced.
        pub fn restore(&mut self, home: &Home) -> Result<()> {
            if FileIdentity::read(&home.socket_path()?) != self.identity {
                *self = Self::bind(home)?;
            }
            Ok(())
        }

        pub(super) async fn next(&self) -> std::io::Result<(Incoming, Outgoing)> {
            split(self.listener.accept().await?.0)
        }
    }
}

#[cfg(windows)]
mod platform {
    use super::{Home, Result};
    use interprocess::local_socket::ListenerOptions;
    use interprocess::local_socket::tokio::{Listener, Stream};
    use interprocess::local_socket::traits::tokio::Listener as _;
    use interprocess::os::windows::local_socket::ListenerOptionsExt;
    use interprocess::os::windows::security_descriptor::SecurityDescriptor;
    use tokio::io::{ReadHalf, WriteHalf};

    pub struct Socket(Listener);

    impl Socket {
        pub fn bind(home: &Home) -> Result<Self> {
            let owner_only = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
            Ok(Self(
                ListenerOptions::new().name(home.socket()?).security_descriptor(owner_only).create_tokio()?,
            ))
        }

        /// A named pipe cannot be deleted while it is open.
        pub fn restore(&mut self, _home: &Home) -> Result<()> {
            Ok(())
        }

        pub(super) async fn next(&self) -> std::io::Result<(ReadHalf<Stream>, WriteHalf<Stream>)> {
            Ok(tokio::io::split(self.0.accept().await?))
        }
    }
}

impl Socket {
    pub async fn accept(&self, service: Shared) {
        loop {
            match self.next().await {
                Ok((incoming, outgoing)) => {
                    drop(tokio::spawn(serve(service, service.build.clone(), incoming, outgoing)))
                }
                // The usual cause is the limit on open files. Existing connections are not affected.
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

async fn serve(
    service: Shared,
    build: Build,
    incoming: impl AsyncRead + Unpin + Send,
    mut outgoing: impl AsyncWrite + Unpin + Send + 'static,
) -> Result<()> {
    outgoing.write_all(&wire::line(&Greeting { build, pid: std::process::id() })?).await?;
    let mut lines = Lines::new(incoming, MAX_MESSAGE_BYTES);
    let opened = async {
        let Some(Line::Whole(line)) = lines.next().await? else { return Err(Error::invalid(TOO_LARGE)) };
        let Opening { context, purpose } = serde_json::from_slice(&line)?;
        service.desktop_session.update(&context.env).await;
        // Creating a caller reads and parses its config files.
        let caller = postern_store::run_blocking(move || {
            Caller::new(service.gateway, context, CallerRestrictions::default())
        })
        .await?;
        Ok((caller, purpose))
    };
    match opened.await {
        Err(error) => Ok(outgoing.write_all(&wire::line(&Frame::Error(error))?).await?),
        Ok((caller, Purpose::Command { request, ticket })) => {
            commands::run(service, caller, request, ticket, async { drop(lines.next().await) }, outgoing)
                .await
        }
        Ok((caller, Purpose::Mcp { wait, resumed })) => {
            outgoing.write_all(&wire::line(&Frame::Reply(Box::default()))?).await?;
            service.mcp_server.serve_stream(caller, wait, resumed, lines, outgoing).await;
            Ok(())
        }
    }
}
