"""One form for each thing that a keeper can do on a room's page. The page names the one it sends in `do`."""

from rooms.admin.forms import content, story, table, variables
from rooms.admin.forms.base import RoomForm

FORMS: dict[str, type[RoomForm]] = {
    "invite": table.Invite,
    "remove_seat": table.RemoveSeat,
    "open_link": table.OpenLink,
    "revoke_link": table.RevokeLink,
    "add_keeper": table.AddKeeper,
    "remove_keeper": table.RemoveKeeper,
    "settings": table.Settings,
    "upload_card": content.UploadCard,
    "pick_card": content.PickCard,
    "remove_card": content.RemoveCard,
    "choose_opening": content.ChooseOpening,
    "enable_skill": content.EnableSkill,
    "disable_skill": content.DisableSkill,
    "switch_script": content.SwitchScript,
    "declare": variables.Declare,
    "set_value": variables.SetValue,
    "add_value": variables.AddValue,
    "delete_value": variables.DeleteValue,
    "expose": variables.Expose,
    "expose_path": variables.ExposePath,
    "replace_tree": variables.ReplaceTree,
    "set_clock": variables.SetClock,
    "pin_fact": story.PinFact,
    "correct_fact": story.CorrectFact,
    "unpin_fact": story.UnpinFact,
    "undo": story.Undo,
    "retry": story.Retry,
    "cancel": story.Cancel,
}
