from django import forms

from annotation.services.accounts import log


class LogForm(forms.Form):
    search = forms.CharField(required=False, widget=forms.SearchInput({"placeholder": "Names, item ids and reasons"}))
    action = forms.ChoiceField(required=False, choices=[("", "Any action"), *log.Action.choices])
    since = forms.DateField(required=False, label="From", widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(required=False, label="To", widget=forms.DateInput({"type": "date"}))
