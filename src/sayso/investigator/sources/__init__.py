"""Where telemetry comes from. Each source gives series or log lines, and says what it left out."""
