"""Events: finding each gesture in a stream of samples, and cutting it out as one window."""
