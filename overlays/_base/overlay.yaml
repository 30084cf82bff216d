# What the examples have in common. A directory that starts with an underscore is no environment.
version: 1
applier: {type: flux}
repo: {url: "https://git.example.com/platform.git"}
