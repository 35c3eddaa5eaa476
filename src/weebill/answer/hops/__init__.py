"""Questions of several steps: a tuned policy plans the hops, and each is searched, read and checked."""
