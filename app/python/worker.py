"""What the `stagecraft` executable runs for a Hugging Face model. As a script, it finds the package beside it."""

from stagecraft._hub.requests import serve

if __name__ == "__main__":
    serve()
