from django.urls import path

from annotation.web.audits import views

urlpatterns = [
    path("benchmarks/<str:name>/audit-outlook/", views.outlook, name="audit-outlook"),
    path("studies/<str:name>/outputs/", views.outputs, name="audit-outputs"),
]
