"""torch.compile: the backend, and sessions that record what Dynamo makes.

``session``, ``result`` and ``folder`` load without torch. The other modules import it.
"""
