"""The admin site itself: its name, the accounts on it, and their REST tokens."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _
from rest_framework.authtoken import admin as token_admin
from rest_framework.authtoken.models import Token, TokenProxy

from hooks.admin.access import SuperuserAdmin, account_of

admin.site.site_header = admin.site.site_title = "Loreweaver"
admin.site.index_title = _("Run a game")
admin.site.site_url = None
admin.site.enable_nav_sidebar = False
# Groups and permissions decide nothing here: an account is a keeper's or a superuser's.
admin.site.unregister([Group, User, TokenProxy])


@admin.register(User)
class AccountAdmin(SuperuserAdmin[User], auth_admin.UserAdmin[User]):
    fieldsets = [
        (None, {"fields": ["username", "password", "email", "is_active", "is_staff", "is_superuser"]}),
    ]
    list_display = ["username", "is_active", "is_staff", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_superuser"]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        """Players need no account, so a new one is a keeper's."""
        obj.is_staff = obj.is_staff or not change
        super().save_model(request, obj, form, change)


@admin.register(TokenProxy)
class TokenAdmin(SuperuserAdmin[TokenProxy], token_admin.TokenAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [path("mine/", self.admin_site.admin_view(self.own_token), name="own_token"), *super().get_urls()]

    def own_token(self, request: HttpRequest) -> HttpResponse:
        """Open to every keeper."""
        account = account_of(request)
        tokens = Token.objects.filter(user=account)
        if request.method == "POST":
            tokens.delete()
            if "revoke" not in request.POST:
                Token.objects.get_or_create(user=account)
            return redirect(request.path)
        context = self.admin_site.each_context(request) | {"title": _("Your REST token"), "token": tokens.first()}
        return TemplateResponse(request, "admin/keeping/token.html", context)
