from annotation.services.operations import worker


def through_its_job(client, reply):
    """Follow a reply that leads to a job, and on through any further jobs. Return the page at the end."""
    address = reply.url
    assert address.startswith("/jobs/")
    while worker.run_job(address.split("/")[2]):
        reply = client.get(address, follow=True)
        if not (address := reply.request["PATH_INFO"]).startswith("/jobs/"):
            break
    return reply
