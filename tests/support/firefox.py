"""Firefox under Selenium. Playwright drives only its own build of Firefox, which is not the one that people use."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver

from tests.support.programs import program, running, wait_for

# No host name resolves, so Firefox reaches 127.0.0.1 alone. The others stop it from trying.
_NO_CALLS_OUT = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


@contextmanager
def _sound_server(log):
    """Firefox reports an error for every clip where there is no sound device. Yields the address of a silent one."""
    # Not in the test's own folder, whose path may be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="earmark-sound-") as folder:
        socket = Path(folder) / "socket"
        command = [program("pulseaudio"), "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
        modules = ["module-null-sink norewinds=1", f"module-native-protocol-unix auth-anonymous=1 socket={socket}"]
        environment = {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        with running([*command, *(f"--load={each}" for each in modules)], log, env=environment):
            wait_for(socket.exists, log.read_text)
            yield f"unix:{socket}"


@contextmanager
def firefox(folder):
    """Yields a headless Firefox. The programs' logs go to the folder."""
    options = webdriver.FirefoxOptions()
    options.binary_location, driver = program("firefox-esr", "firefox"), program("geckodriver")
    options.add_argument("-headless")
    for name, value in _NO_CALLS_OUT.items():
        options.set_preference(name, value)
    with _sound_server(folder / "pulseaudio.log") as address:
        # Given the driver's path, Selenium does not start its Manager, which would download a driver and a browser.
        service = webdriver.FirefoxService(
            driver, log_output=str(folder / "geckodriver.log"), env=os.environ | {"PULSE_SERVER": address}
        )
        with webdriver.Firefox(options, service) as browser:
            browser.set_window_size(1366, 860)
            yield browser
