from django.urls import path
from django.views.generic import RedirectView

from rooms.play import views

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="play", query_string=True)),
    path("play/", views.table, name="play"),
    path("play/strings.js", views.strings, name="play-strings"),
]
