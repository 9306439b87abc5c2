from django.urls import path

from rooms.api import views

urlpatterns = [
    path("join/", views.Join.as_view()),
    path("skills/", views.Skills.as_view()),
    path("rooms/", views.Rooms.as_view()),
    path("rooms/<int:room_id>/seats/", views.Seats.as_view()),
    path("rooms/<int:room_id>/seats/<int:seat_id>/", views.OneSeat.as_view()),
    path("rooms/<int:room_id>/commands/", views.Commands.as_view()),
    path("rooms/<int:room_id>/variables/", views.Variables.as_view()),
    path("rooms/<int:room_id>/stat-data/", views.StatData.as_view()),
    path("rooms/<int:room_id>/turns/", views.Turns.as_view()),
    path("rooms/<int:room_id>/turns/<int:number>/", views.OneTurn.as_view()),
    path("rooms/<int:room_id>/transcript/", views.Transcript.as_view()),
    path("rooms/<int:room_id>/transcript.md", views.Markdown.as_view()),
]
