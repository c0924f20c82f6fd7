from django.urls import path

from annotation.web.translations import files, glossaries, item_page, views

urlpatterns = [
    path("benchmarks/<str:name>/translations/", views.grid, name="translations"),
    path("benchmarks/<str:name>/translations/list/", views.translation_list, name="translation-list"),
    path("benchmarks/<str:name>/translations/dismiss/", views.dismiss, name="dismiss-translations"),
    path("benchmarks/<str:name>/translations/upload/", files.upload, name="upload-translations"),
    path("benchmarks/<str:name>/translations/download/", files.download, name="download-worklist"),
    path("benchmarks/<str:name>/glossary/", glossaries.choose_glossary, name="glossaries"),
    path("benchmarks/<str:name>/glossary/<slug:language>/", glossaries.glossary, name="glossary"),
    path("items/<int:item_id>/translations/<slug:language>/", item_page.translation_page, name="translation"),
]
