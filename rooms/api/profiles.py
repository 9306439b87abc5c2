"""Model profiles."""

from functools import partial
from typing import Any

from asgiref.sync import sync_to_async
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField

from hooks.base.request_slots import wait_without_slot
from rooms.actions import profiles
from rooms.api.base import AccountView
from rooms.api.routing import delete, get, patch, post
from rooms.api.shapes import inline
from rooms.errors import Forbidden
from rooms.models import ModelProfile
from rooms.models.profile import validate_base_url


class ProfileSerializer(serializers.ModelSerializer[ModelProfile]):
    class Meta:
        model = ModelProfile
        fields = [
            *("id", "name", "provider", "chat_model", "base_url", "api_key", "context_tokens", "tools", "timeout"),
            *("max_output_tokens", "temperature", "top_p", "reasoning_effort"),
        ]
        extra_kwargs = {"api_key": {"write_only": True}, "base_url": {"validators": [validate_base_url]}}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if isinstance(self.instance, ModelProfile) and "api_key" not in attrs:
            self.instance.require_key_can_stay(attrs)
        return attrs


class ModelProfiles(AccountView):
    """Any keeper can pick one by name. Only a superuser reads or changes them, and nobody reads a key."""

    def require_superuser(self) -> None:
        if not self.account.is_superuser:
            raise Forbidden(_("Only a superuser can do that."))

    def profile(self, profile_id: int) -> ModelProfile:
        self.require_superuser()
        return get_object_or_404(ModelProfile, pk=profile_id)

    @get("models/", gives=inline("ProfileName", id=IntegerField(), name=CharField(), many=True))
    def list_profiles(self) -> object:
        return ModelProfile.objects.all()

    @post("models/", takes=ProfileSerializer, gives=ProfileSerializer, status=201)
    def add_profile(self) -> object:
        self.require_superuser()
        return ModelProfile.objects.create(**self.given)

    @get("models/<int:profile_id>/", gives=ProfileSerializer)
    def read_profile(self, profile_id: int) -> object:
        return self.profile(profile_id)

    @patch("models/<int:profile_id>/", takes=ProfileSerializer, gives=ProfileSerializer)
    def change_profile(self, profile_id: int) -> object:
        change = ProfileSerializer(self.profile(profile_id), self.request.data, partial=True)
        change.is_valid(raise_exception=True)
        return change.save()

    @delete("models/<int:profile_id>/")
    def delete_profile_that_no_room_uses(self, profile_id: int) -> None:
        self.profile(profile_id).delete()

    @post("models/<int:profile_id>/test/", gives=inline("Trial", is_ready=BooleanField(), text=CharField()))
    def try_model_in_short_exchange(self, profile_id: int) -> object:
        """`text` says what the model can do."""
        return wait_without_slot(partial(sync_to_async(profiles.try_model), self.profile(profile_id).endpoint))
