"""The ways to sign in. Each implements `site.SignIn`, and ends by calling `sessions.sign_in`."""
