# actionlint does not know this GitHub-hosted runner yet.
self-hosted-runner:
  labels: [xcode-27]
