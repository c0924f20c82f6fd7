from django.urls import path

from annotation.web.images import item_page, views

urlpatterns = [
    path("benchmarks/<str:name>/images/", views.contact_sheet, name="images"),
    path("benchmarks/<str:name>/images/regenerate.csv", views.download_list, name="images-to-regenerate"),
    path("benchmarks/<str:name>/images/upload/", views.upload_images, name="upload-images"),
    path("items/<int:item_id>/images/", item_page.image_page, name="item-images"),
    path("media/<uuid:seat>/attachments/<slug:sha256>", views.attachment, name="attachment"),
]
