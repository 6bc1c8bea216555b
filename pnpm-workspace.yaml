packages:
  - packages/*
# npm builds the checkout when it installs from a git URL, and it cannot read `workspace:`. So the packages name each
# other by their version, 0.0.0, and package.json lists the workspace too.
linkWorkspacePackages: true
saveWorkspaceProtocol: false
disallowWorkspaceCycles: true
packageExtensions:
  # It parses with the compiler's JavaScript API, which TypeScript 7 does not have.
  dependency-cruiser:
    dependencies:
      typescript: ^5.9.3
# Both ship prebuilt binaries; their install scripts only look for a compiler.
ignoredBuiltDependencies:
  - lmdb
  - msgpackr-extract
