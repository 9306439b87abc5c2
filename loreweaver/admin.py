"""The admin site itself: its name, the accounts on it and their REST tokens."""

from collections.abc import Collection
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from rest_framework.authtoken import admin as token_admin
from rest_framework.authtoken.models import Token, TokenProxy

from hooks.admin.base import FreshModelForm, SuperuserAdmin, account_of
from rooms.actions.keepers import leave_unkept_rooms
from rooms.models import Room

admin.site.site_header = admin.site.site_title = "Loreweaver"
admin.site.index_title = _("Run a game")
admin.site.site_url = None
admin.site.enable_nav_sidebar = False
# Groups and permissions decide nothing here: an account is a keeper's or a superuser's.
admin.site.unregister([Group, User, TokenProxy])


class AccountForm(FreshModelForm, UserChangeForm[User]):
    pass


@admin.register(User)
class AccountAdmin(SuperuserAdmin[User], auth_admin.UserAdmin[User]):
    form = AccountForm
    fieldsets = [
        (None, {"fields": ["username", "password", "email", "is_active", "is_staff", "is_superuser"]}),
        (None, {"fields": ["seen"], "classes": ["hidden"]}),
    ]
    list_display = ["username", "is_active", "is_staff", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_superuser"]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        """Players need no account, so a new one is a keeper's."""
        obj.is_staff = obj.is_staff or not change
        super().save_model(request, obj, form, change)
        if not (obj.is_active and obj.is_staff):
            for room in kept_only_by([obj]):
                messages.warning(request, _("The room “%(name)s” now has no keeper who can log in.") % {"name": room})
        if "is_superuser" in form.changed_data and not obj.is_superuser:
            for warning in leave_unkept_rooms(obj, account_of(request)):
                messages.warning(request, warning)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django's own list would print each account's REST token, and say nothing of its rooms."""
        *_listed, protected = super().get_deleted_objects(objs, request)
        if protected:
            advice = _("Delete these first. Or untick “Active” on the account, which ends its access.")
            protected = [*protected, str(advice)]
        orphaned = _("The room “%(name)s” loses its last keeper. It stays, and only a superuser can then open it.")
        losses = [*(account.username for account in objs), *(orphaned % {"name": room} for room in kept_only_by(objs))]
        return losses, {User._meta.verbose_name_plural: len(objs)}, set(), protected


def kept_only_by(accounts: Collection[User]) -> QuerySet[Room]:
    others = User.objects.filter(is_active=True, is_staff=True).exclude(pk__in=[account.pk for account in accounts])
    return Room.objects.filter(keepers__in=accounts).exclude(keepers__in=others).distinct()


@admin.register(TokenProxy)
class TokenAdmin(SuperuserAdmin[TokenProxy], token_admin.TokenAdmin):
    pages = {"mine": "mine/"}

    def mine_view(self, request: HttpRequest) -> HttpResponse:
        """Open to every keeper."""
        account = account_of(request)
        tokens = Token.objects.filter(user=account)
        if request.method == "POST":
            tokens.delete()
            if "revoke" not in request.POST:
                Token.objects.get_or_create(user=account)
            return redirect(request.path)
        return self.page(request, "keeping/token", _("Your REST token"), token=tokens.first())
