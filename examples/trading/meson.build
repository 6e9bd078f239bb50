executable('trading', 'exchange.c', 'feed.c', 'gateway.c', 'main.c', 'risk.c', 'strategy.c',
  dependencies: libeosin)
