from django.urls import path
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from annotation.web.accounts import admins, views

urlpatterns = [
    path("", views.home, name="home"),
    path("join/<str:secret>/", views.join, name="join"),
    path("sign-out/", views.sign_out, name="sign-out"),
    path("language/", require_POST(set_language), name="set-language"),
    path("benchmarks/<str:name>/visit/", views.visit_demo, name="visit-demo"),
    path("sign-in/", admins.sign_in_by_password, name="password-sign-in"),
    path("sign-in/<str:secret>/", admins.sign_in_by_link, name="sign-in"),
    path("access/", admins.access_page, name="access"),
    path("access/password/", admins.password_page, name="password"),
]
