# JupyterHub for a class that uses irlab. See jupyter.md.
c = get_config()  # noqa: F821

# The hub listens on every interface unless told otherwise. Put a web server with TLS in front.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"
c.JupyterHub.hub_ip = "127.0.0.1"

# Students log in with their system accounts, and each one's server runs as that user.
c.JupyterHub.authenticator_class = "pam"
c.JupyterHub.spawner_class = "localprocess"
c.PAMAuthenticator.allowed_groups = {"students"}

c.Spawner.default_url = "/lab"
c.Spawner.http_timeout = 120  # a whole class logs in within the same minute
c.Spawner.args = [
    "--MappingKernelManager.default_kernel_name=irlab",
    "--MappingKernelManager.cull_idle_timeout=7200",
    # Over TCP, every user of the machine could listen to a kernel's output.
    "--KernelManager.transport=ipc",
]
