"""Carries one TCP port into a private network namespace, through a unix socket in the working directory."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

SOCKET = "relay.sock"


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await reader.read(1 << 16):
            writer.write(chunk)
            await writer.drain()
    writer.close()


async def _relay(side: str, port: int) -> None:
    is_inside = side == "inside"

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far = asyncio.open_unix_connection(SOCKET) if is_inside else asyncio.open_connection("127.0.0.1", port)
        far_reader, far_writer = await far
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    start = (
        asyncio.start_server(connect, "127.0.0.1", port) if is_inside else asyncio.start_unix_server(connect, SOCKET)
    )
    server = await start
    Path(f"{side}.ready").touch()
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_relay(sys.argv[1], int(sys.argv[2])))
