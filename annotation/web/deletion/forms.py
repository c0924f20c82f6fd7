from django import forms


class ConfirmationForm(forms.Form):
    name = forms.CharField(
        required=False,
        label="To confirm, type its name",
        widget=forms.TextInput({"autocomplete": "off", "dir": "auto"}),
    )
