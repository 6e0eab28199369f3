server:
  # The host does not offer argument completion, and does not declare the capability.
  - completion-complete
# The suite also runs scenarios that the revision does not require, and does not score them. These fail:
#   tasks-*: the host does not offer the tasks extension.
#   http-custom-header-server-validation: the host does not offer `x-mcp-header` parameters.
