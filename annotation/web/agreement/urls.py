from django.urls import path

from annotation.web.agreement import annotators, outside_ratings, views

urlpatterns = [
    path("agreement/", outside_ratings.ratings_page, name="outside-ratings"),
    path("studies/<str:name>/agreement/", views.agreement_page, name="agreement"),
    path("studies/<str:name>/agreement/items/", views.agreement_items, name="agreement-items"),
    path("studies/<str:name>/agreement/pairs/", views.agreement_pairs, name="agreement-pairs"),
    path("studies/<str:name>/annotators/", annotators.annotators_page, name="annotators"),
]
