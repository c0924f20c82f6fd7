from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.api.serializers import Shape
from annotation.api.views import PROBLEMS
from annotation.domain.errors import Refusal
from annotation.http.actors import actor_of
from annotation.services.studies.seats import attachments

_ROOM_FOR_HEADERS = 2**16


class AttachmentRequest(Shape):
    file = fields.FileField(help_text="The image, as PNG, JPEG or WebP.")


class AttachmentReply(Shape):
    attachment = fields.CharField(help_text="The name by which an answer for this slot refers to the image.")
    url = fields.CharField()
    warnings = fields.ListField(
        child=fields.CharField(), help_text="The ids of the image's findings, such as blank-image."
    )


class Attach(APIView):
    parser_classes = [MultiPartParser]

    def initial(self, request: Request, *args: object, **kwargs: object) -> None:
        # Before the CSRF check, which would write the whole body to disk.
        length = request.headers.get("Content-Length", "")
        attachments.require_small(int(length[:18]) - _ROOM_FOR_HEADERS if length.isdecimal() else 0)
        super().initial(request, *args, **kwargs)

    @extend_schema(operation_id="attach", request=AttachmentRequest, responses={200: AttachmentReply, **PROBLEMS})
    def post(self, request: Request, seat: UUID) -> Response:
        """Upload an image that the answer for this slot can then refer to, if the kind of study takes attachments."""
        actor = actor_of(request._request)
        attachments.open_assignment(actor, seat)
        if not isinstance(file := request.FILES.get("file"), UploadedFile):
            raise Refusal("Send the image as the part 'file' of a multipart form.", field="file")
        asset = attachments.attach(actor, seat, file).asset
        url = reverse("attachment", args=[seat, asset.pk])
        return Response({"attachment": asset.pk, "url": url, "warnings": sorted(asset.warnings)})
