from django import template

from annotation.services.background import heartbeats, overview

register = template.Library()
register.simple_tag(heartbeats.troubles, name="worker_troubles")
register.simple_tag(overview.recent_failures, name="failed_jobs")
