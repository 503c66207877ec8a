# A GitHub Actions workflow for a copy of this repository that keeps its agents in config/. Copy it to
# .github/workflows/. It has been linted, and never run.
#
# Deploy each stack once by hand, so that `postern bootstrap` can make its keys. Then set:
#
#   On the repository            variables  PRODUCTION_URL
#                                secrets    READ_ONLY_KEY, from `postern admin-key create --read-only`
#   On the environments          variables  AWS_ROLE, AWS_REGION, STACK, POSTERN_URL, and PARAMETERS for the template
#   `staging` and `production`   secrets    POSTERN_TOKEN, an admin key
#
# Let each AWS_ROLE trust only the subject `repo:OWNER/NAME:environment:ENVIRONMENT`, keep both environments to `main`,
# and give `production` a required reviewer. Whoever can push a branch can use READ_ONLY_KEY, which reads floors.
#
# The plan and `apply` are refused if they would undo what an owner has changed in the console. Run `postern pull config`
# against that stack, and commit the files. Or, to discard the change, run `postern apply config --force` by hand.
name: Postern

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# A deployment is never cancelled halfway.
concurrency:
  group: postern-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  # Give each ${NAME} in the config a `--var NAME="$VALUE"` below, from a secret.
  CONFIG: config

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - &cache
        uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --package postern
      - run: target/debug/postern check "$CONFIG"
      # A fork gets no secrets. The plan names the fields that change, and never their values.
      - name: Show what would change in production
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          POSTERN_URL: ${{ vars.PRODUCTION_URL }}
          POSTERN_TOKEN: ${{ secrets.READ_ONLY_KEY }}
        run: target/debug/postern apply "$CONFIG" --dry-run | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"

  build:
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    steps:
      - *checkout
      - *cache
      - run: cargo build --locked --package postern
      - run: target/debug/postern check "$CONFIG"
      - run: make package && cp target/debug/postern dist/
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  staging:
    needs: build
    environment: staging
    runs-on: ubuntu-24.04
    permissions: &oidc
      contents: read
      id-token: write
    steps: &deploy
      - *checkout
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - run: pipx install "$(cat infra/deploy.requirements.txt)" --force
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      # Not `make deploy`, which would build the zips again.
      - name: Deploy the zips
        env:
          STACK: ${{ vars.STACK }}
          PARAMETERS: ${{ vars.PARAMETERS }}
          SAM_CLI_TELEMETRY: "0"
        run: |
          sha256sum dist/*.zip
          read -ra parameters <<< "$PARAMETERS"
          sam deploy --template-file infra/template.yaml --stack-name "$STACK" --resolve-s3 \
            --capabilities CAPABILITY_IAM --no-confirm-changeset --no-fail-on-empty-changeset \
            --parameter-overrides Architecture=x86_64 "${parameters[@]}"
      - name: Apply the config, and check the deployment
        env:
          POSTERN_URL: ${{ vars.POSTERN_URL }}
          POSTERN_TOKEN: ${{ secrets.POSTERN_TOKEN }}
        run: |
          chmod +x dist/postern
          dist/postern apply "$CONFIG"
          dist/postern doctor

  production:
    needs: staging
    environment: production
    runs-on: ubuntu-24.04
    permissions: *oidc
    steps: *deploy
