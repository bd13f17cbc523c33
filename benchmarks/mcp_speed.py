"""What a search costs through `mcp serve`, over the same search in this process, as JSON seconds.

The queries are drawn from the largest group. The server runs in its own process and logs to a temporary folder.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client
from search_speed import draw_queries, seconds

import wechat_oracle

LIMIT = 30  # the tool's default
ROUNDS = 3  # the quickest counts: the rest met other work on the machine
SERVE = ["-m", "wechat_oracle", "mcp", "serve"]


@asynccontextmanager
async def connected(transport: str, environment: dict[str, str]) -> AsyncIterator[mcp.Client]:
    if transport == "stdio":
        async with mcp.Client(mcp.StdioServerParameters(command=sys.executable, args=SERVE, env=environment)) as client:
            yield client
        return
    options = ["--transport", transport, "--port", "0"]
    server = await asyncio.create_subprocess_exec(
        sys.executable, *SERVE, *options, env=environment, stderr=subprocess.PIPE
    )
    try:
        while not (url := re.search(r"http://\S+", (await server.stderr.readuntil()).decode())):
            pass
        bearer = {"Authorization": f"Bearer {environment['WECHAT_MCP_TOKEN']}"}
        async with (
            httpx2.AsyncClient(headers=bearer, trust_env=False, timeout=60) as http,
            mcp.Client(streamable_http_client(url[0], http_client=http)) as client,
        ):
            yield client
    finally:
        server.terminate()
        await server.wait()


async def measure(path: Path, folder: str) -> dict[str, float]:
    environment = os.environ | {
        "WO_DB_PATH": str(path),
        "WO_DATA_DIR": folder,
        "WECHAT_MCP_TOKEN": os.urandom(16).hex(),
    }
    figures: dict[str, float] = {}
    with wechat_oracle.open_archive(path) as archive:
        group = max(archive.groups.all(), key=lambda known: known.messages)
        figures["messages"], queries = (
            group.messages,
            [query for kind in draw_queries(archive, group) for query in kind],
        )
        for transport in ("stdio", "streamable-http"):
            direct, served = ({query: [] for query in queries} for _ in range(2))
            async with connected(transport, environment) as client:
                for query in queries * ROUNDS:
                    direct[query].append(seconds(time.perf_counter, archive.search, query, group=group.id, limit=LIMIT))
                    start = time.perf_counter()
                    result = await client.call_tool("search_group_messages", {"group_id": group.id, "query": query})
                    served[query].append(time.perf_counter() - start)
                    if result.is_error:
                        sys.exit(result.content[0].text)
            extra = [min(served[query]) - min(direct[query]) for query in queries]
            figures["search_median_seconds"] = median(map(min, direct.values()))
            figures[f"{transport}_extra_median_seconds"] = median(extra)
            figures[f"{transport}_extra_p95_seconds"] = quantiles(extra, n=20)[-1]
    return {name: round(value, 4) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", metavar="ARCHIVE", type=Path)
    with TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(measure(parser.parse_args().archive.absolute(), folder))))


if __name__ == "__main__":
    main()
