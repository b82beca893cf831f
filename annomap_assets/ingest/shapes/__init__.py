"""Ways of laying votes out that many tools and teams share, each turned into plain rows."""
