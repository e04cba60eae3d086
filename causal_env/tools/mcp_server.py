"""The desk as an MCP server, over standard input and output or over HTTP.

The low-level server is used because it passes on all arguments, so that unknown ones are refused.
"""

import json
import secrets
import socket
from dataclasses import dataclass

import anyio
import uvicorn
from mcp import types
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from causal_env.errors import IllegalChoiceError, InputError
from causal_env.tools.desk import INSTRUCTIONS, Desk

LOOPBACK = "127.0.0.1"


def server_for(desk: Desk) -> Server[object]:
    """Return a server of the desk's tools."""

    async def list_tools(context: object, request: object) -> types.ListToolsResult:
        listed = [
            types.Tool(name=name, description=description, input_schema=schema)
            for name, description, schema in desk.listing()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            reply = desk.call(call.name, call.arguments or {})
        except IllegalChoiceError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        text = types.TextContent(text=reply)
        return types.CallToolResult(content=[text], structured_content=json.loads(reply))

    instructions = f"{INSTRUCTIONS} Then `start` again, until no episode is left."
    return Server(
        "causal-env", instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve_stdio(desk: Desk) -> None:
    """Serve until the client closes standard input."""
    server = server_for(desk)

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


@dataclass(frozen=True)
class _OneToken:
    token: str

    async def verify_token(self, token: str) -> AccessToken | None:
        if secrets.compare_digest(token.encode(), self.token.encode()):
            return AccessToken(token=token, client_id="model", scopes=[])
        return None


def serve_http(desk: Desk, port: int) -> None:
    """Print an address on this machine and the token that it needs, and serve until interrupted."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"--http {port}: {error.strerror}; give 0 for any free port") from error
    origin, token = f"http://{LOOPBACK}:{listener.getsockname()[1]}", secrets.token_hex(24)
    app = server_for(desk).streamable_http_app(
        json_response=True,
        stateless_http=True,
        auth=AuthSettings.model_validate({"issuer_url": origin, "resource_server_url": None}),
        token_verifier=_OneToken(token),
    )
    print(f"Serving at {origin}/mcp\nAuthorization: Bearer {token}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
