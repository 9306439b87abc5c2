from django.contrib import admin

from rooms.models import Turn

admin.site.register(Turn)
