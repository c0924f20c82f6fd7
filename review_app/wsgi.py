import os

from django.core.wsgi import get_wsgi_application

from review_app import logs

os.environ["DJANGO_SETTINGS_MODULE"] = "review_app.settings"
application = get_wsgi_application()
logs.catch_strays()
logs.tell_events()
