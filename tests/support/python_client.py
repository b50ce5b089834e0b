"""Makes calls through the official Python client, and prints the tools and the results as JSON.

Its argument is JSON: {"mode", "calls": [[name, arguments]]} with either "url" or "command".
"""

import asyncio
import json
import os
import sys

import mcp_types as types
from mcp import StdioServerParameters
from mcp.client.client import Client


async def elicit(context, params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def sample(context, params):
    content = types.TextContent(type="text", text="sampled")
    return types.CreateMessageResult(role="assistant", content=content, model="none")


async def main(mode, calls, url=None, command=None):
    server = url or StdioServerParameters(command=command, args=["stdio", "--wait"], env=dict(os.environ))
    async with Client(server, mode=mode, elicitation_callback=elicit, sampling_callback=sample) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        results = [(await client.call_tool(*call)).model_dump(mode="json", by_alias=True) for call in calls]
        print(json.dumps({"revision": client.protocol_version, "tools": tools, "results": results}))


asyncio.run(main(**json.loads(sys.argv[1])))
