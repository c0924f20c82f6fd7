import os

from django.core.wsgi import get_wsgi_application

from review_app import logs
from review_app.chunked import with_stated_lengths

os.environ["DJANGO_SETTINGS_MODULE"] = "review_app.settings"
application = with_stated_lengths(get_wsgi_application())
logs.catch_strays()
logs.tell_events()
