from django import forms

from annotation.domain.text import MAX_NAME_LENGTH
from annotation.web.common.forms import PlainForm


def _password_field(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=help_text)


class SignInForm(PlainForm):
    name = forms.CharField(
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "autofocus": True})
    )
    password = _password_field("Password", "current-password")


class PasswordForm(PlainForm):
    present_password = _password_field("Current password", "current-password")
    password = _password_field(
        "New password",
        "new-password",
        "Use at least 12 characters. It must not be a common password, only digits, or similar to your name.",
    )
    repeated_password = _password_field("New password again", "new-password")

    def clean_repeated_password(self) -> None:
        if self.cleaned_data["repeated_password"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ. Type both again.")


class NewAdminForm(PlainForm):
    name = forms.CharField(label="Name of the new admin", max_length=MAX_NAME_LENGTH)
