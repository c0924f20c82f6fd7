from django import template

from annotation.http.remedies import for_a_page
from annotation.services.jobs import heartbeats, overview

register = template.Library()
register.simple_tag(heartbeats.troubles, name="worker_troubles")
register.simple_tag(overview.recent_failures, name="failed_jobs")
register.filter(for_a_page)
