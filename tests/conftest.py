import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil
import pytest

DATA = os.environ.get("CTR_DATA")


@pytest.fixture(autouse=True)
def no_ambient_data(monkeypatch):
    """Only tests that ask for `real_data` may see it."""
    monkeypatch.delenv("CTR_DATA", raising=False)


@pytest.fixture(scope="session")
def real_data():
    if not DATA or not Path(DATA).is_dir():
        pytest.skip("needs the real samples: set CTR_DATA to their folder")
    return Path(DATA).resolve()


@pytest.fixture
def real_server(monkeypatch):
    """`transformers serve`, on loopback. Gives the name of its model."""
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model, "--dtype", "float32"]
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)]) as server:
        try:
            while server.poll() is None:
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health")
                    break
                except httpx.TransportError:
                    time.sleep(0.3)
            yield model
        finally:
            for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                process.kill()
