from django.urls import path

from annotation.web.items import views

urlpatterns = [
    path("benchmarks/<str:name>/items/", views.item_list, name="items"),
    path("benchmarks/<str:name>/items/change/", views.change_many, name="change-items"),
    path("items/<int:item_id>/", views.item_page, name="item"),
    path("items/<int:item_id>/dismiss/", views.dismiss, name="dismiss"),
    path("items/<int:item_id>/edit/", views.edit_item, name="edit-item"),
]
