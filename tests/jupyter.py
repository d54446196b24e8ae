"""A real Jupyter server on a loopback port, for as long as a test needs it."""

import json
import os
import secrets
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def jupyter(command, cwd, home):
    """Yield a function that turns a path into a URL. All of Jupyter's state goes in `home`."""
    token = secrets.token_hex(8)
    folders = ("CONFIG_DIR", "DATA_DIR", "RUNTIME_DIR")
    env = os.environ | {f"JUPYTER_{name}": str(home / name) for name in folders}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--IdentityProvider.token={token}",
    ]
    options += ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    settings = home / "CONFIG_DIR/lab/user-settings/@jupyterlab"
    for name, values in {
        "apputils-extension/notification": {"fetchNews": "false"},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }.items():
        (settings / name).parent.mkdir(parents=True)
        (settings / f"{name}.jupyterlab-settings").write_text(json.dumps(values))
    with (home / "server.log").open("w") as log:
        server = psutil.Popen(
            [*command, *options], cwd=cwd, env=env, stdout=log, stderr=subprocess.STDOUT
        )
    try:
        while not (found := list(home.glob("RUNTIME_DIR/jpserver-*-open.html"))):
            assert server.poll() is None, (home / "server.log").read_text()
            time.sleep(0.1)
        info = found[0].with_name(found[0].name.replace("-open.html", ".json"))
        url = json.loads(info.read_text())["url"]
        yield lambda path: f"{url}{path}?token={token}"
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.Error):
                process.kill()
        server.wait()


def wait_for_kernel(page):
    status = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
    page.wait_for_function(f"() => {status} === 'idle'")


def command(page, name):
    page.evaluate("name => window.jupyterapp.commands.execute(name).then(() => null)", name)
