"""What `import regreport` offers, and the options and files that it shares with the command."""
