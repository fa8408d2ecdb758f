def test_health_names_the_model(service):
    answer = service.client.get("/health")
    assert (answer.status_code, answer.json()["workers"]) == (200, 1)
    assert answer.json()["model"] in service.log
