from django import forms


class ConfirmationForm(forms.Form):
    name = forms.CharField(
        required=False, label="Type its name to confirm", widget=forms.TextInput({"autocomplete": "off", "dir": "auto"})
    )
