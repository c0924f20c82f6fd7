"""The real settings, cut off from the developer's own data and services."""

import atexit
import os
import shutil
import tempfile

from tests.support.programs import is_setting

for _name in list(filter(is_setting, os.environ)):
    del os.environ[_name]
os.environ["EARMARK_HOME"] = tempfile.mkdtemp(prefix="earmark-tests-")
atexit.register(shutil.rmtree, os.environ["EARMARK_HOME"], ignore_errors=True)

from review_app.settings import *  # noqa: E402, F403

# The real hasher is slow on purpose. The tests that start a server use it.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Each test client loads the middleware anew, and WhiteNoise would list every static file each time.
WHITENOISE_AUTOREFRESH = True
# The tests repeat far more statements than the 128 that stay compiled by default. --postgres replaces these options.
DATABASES["default"]["OPTIONS"]["cached_statements"] = 5000  # noqa: F405
