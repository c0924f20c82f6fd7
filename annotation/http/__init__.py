"""What the pages and the API share: who is asking, downloads, links and error statuses."""
