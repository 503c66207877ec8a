"""Usage: with_model.py MODEL POSTERN COMMAND...

Like with_stack.py, but the stack's model is the GGUF file MODEL, which `llama-server` serves meanwhile.
"""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

import with_stack

LOAD_SECONDS = 300


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def loads(server: subprocess.Popen[bytes], url: str) -> bool:
    deadline = time.monotonic() + LOAD_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"{url}/health", trust_env=False).raise_for_status()
            return True
        except httpx.HTTPError:
            time.sleep(0.2)
    return False


def main(model: str, binary: str, *command: str) -> int:
    if not Path(model).is_file():
        sys.exit(f"MODEL ({model or 'not set'}) is not a file. Run `make test-model MODEL=path/to/model.gguf`.")
    if not shutil.which("llama-server"):
        sys.exit("`llama-server` is not on the PATH. Install llama.cpp.")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    settings = {"POSTERN_MODEL": "openai:local", "POSTERN_MODEL_URL": f"{url}/v1", "POSTERN_MODEL_TIMEOUT_MS": "60000"}
    with tempfile.TemporaryFile() as log:
        serve = ["llama-server", "-m", model, "--host", "127.0.0.1", "--port", str(port), "--offline", "--no-ui"]
        server = subprocess.Popen(serve, stdout=log, stderr=log)
        try:
            if not loads(server, url):
                log.seek(0)
                sys.stderr.buffer.writelines(log.readlines()[-20:])
                sys.exit("`llama-server` did not start.")
            return with_stack.main(binary, *command, settings=settings)
        finally:
            server.kill()
            server.wait()


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    with_stack.exit_on_sigterm()
    sys.exit(main(*sys.argv[1:]))
