from django import forms


class RestoreForm(forms.Form):
    file = forms.FileField(label="Backup file", widget=forms.FileInput({"accept": ".zip"}))
