"""Who needs an object and who owns it: claims, owner references and handovers. No I/O."""
