server:
  # The host does not offer argument completion, and does not declare the capability.
  - completion-complete
  # Resources cannot be subscribed to, and the host does not declare the capability.
  - resources-subscribe
  - resources-unsubscribe
# The suite also runs scenarios that the revision does not require, and does not score them. One fails:
#   server-sse-polling: a broken stream cannot be resumed, since the host keeps no event store.
