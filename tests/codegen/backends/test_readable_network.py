"""The readable layout of a network gives the host's answers and totals."""

from tests.codegen.campaign import ROOMY, Case, check_on_avr, check_on_host
from tests.random_networks import random_network, rows_for
from treegen.codegen.header.assemble import render_header


def cases(seeds):
    models = [random_network(seed, f"m{seed}") for seed in seeds]
    return [Case(m, render_header(m, ROOMY["atmega644p"], "readable"), rows_for(m, 0)) for m in models]


def test_on_the_host():
    check_on_host(cases(range(12)), ("gcc", "-std=c99", "-pedantic"))


def test_where_int_has_16_bits():
    check_on_avr(cases(range(20, 23)), "atmega644p")
